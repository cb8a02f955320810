"""The pages' and the figures' colours."""

BLUE, ORANGE, GREY = "#1f5fa8", "#c8551b", "#8a929c"
COLOURS = (
    *(BLUE, ORANGE, "#2a8c68", "#8b55b5", "#c9a012"),
    *("#45a9d6", "#d2609a", "#7a5540", "#86a832", "#4a515a"),
)
GOLDEN_ANGLE = 137.5  # degrees: no hue ever comes back


def colour(number: int) -> str:
    """For a page, which may need any number of them."""
    if number < len(COLOURS):
        return COLOURS[number]
    return f"hsl({(number * GOLDEN_ANGLE - 30) % 360:.0f} 70% {(32, 48, 62)[number % 3]}%)"
