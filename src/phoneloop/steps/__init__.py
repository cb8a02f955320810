"""The steps that fit a pipeline to a run's data and measure it. Each is a rule of the workflow."""
