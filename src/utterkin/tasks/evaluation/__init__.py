"""How well a recipe does on recordings that it has not seen."""
