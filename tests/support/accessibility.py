"""Deque's axe-core, run on an open page."""

import asyncio
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_VIOLATIONS = """async () => (await axe.run(document, {preload: false})).violations.flatMap(
    (rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 200)}`))"""


@cache
def _axe():
    with TemporaryDirectory() as folder:
        quietly = ["--no-audit", "--no-fund", "--ignore-scripts", "--silent"]
        subprocess.run(["npm", "install", "--prefix", folder, *quietly, "axe-core@4.14.1"], check=True)
        return Path(folder, "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")


async def barriers(page):
    """What breaks a rule of WCAG A or AA, or one of axe's best practices."""
    # The page's server may share this loop, and must go on answering.
    await page.evaluate(f"() => {{ {await asyncio.to_thread(_axe)} }}")
    return await page.evaluate(_VIOLATIONS)
