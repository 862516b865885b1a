"""The one error that commands show as a line of text."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and, if it can, the fix."""
