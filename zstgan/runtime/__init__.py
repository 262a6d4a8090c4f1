"""Makes styles and applies them. Only the backends that need torch import it."""
