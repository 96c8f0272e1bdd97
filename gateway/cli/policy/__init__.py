from gateway.cli import LazyGroup

command = LazyGroup(
    "gateway.cli.policy.",
    {
        "copy": "Write a shipped model and its policy here, to start from.",
        "train": "Make a policy from a model, or from logged episodes.",
        "show": "Print a policy as a table, or what a gateway has in force.",
        "diff": "List the states in which two policies differ.",
        "keygen": "Make a key for signing policies.",
        "sign": "Sign a policy or an early-warning model for gateways.",
        "verify": "Check a signed file without installing it.",
        "install": "Put a signed file in force on this gateway.",
        "rollback": "Go back to the version before.",
    },
    help="Train, sign and install policies.",
)
