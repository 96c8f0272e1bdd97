from gateway.cli import LazyGroup

command = LazyGroup(
    "gateway.cli.release.",
    {
        "keygen": "Make the keys that sign releases, and the trust root for gateways.",
        "make": "Build and sign a release.",
        "rotate": "Replace the signing key, or the root key too.",
        "root": "Check a trust root, and name its key.",
        "show": "Say what this gateway made of the last release that it was offered.",
        "updater": "Install the staged release. systemd runs this, as root.",
        "spare": "Work on the spare database. The updater runs this.",
    },
    help="Make and sign a release of this software, or show what became of one."
    " `hospital release` rolls it out.",
)
