"""The stages from audio to a language or to phones. Both the workflow and `identify` run these."""
