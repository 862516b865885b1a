"""The commands, a module each. They import what they need late, since nbgrader is slow to load."""


def main() -> None:
    """The `autograder` command. pytest imports this package too, and needs none of it."""
    from autograder.cli.start_up import prepare_process

    prepare_process()
    from autograder.cli.commands import run

    run()
