"""The command line, and the tools that turn lesson sources into notebooks."""

import sys

# Jupyter imports jsonschema, which builds this optional package's grammars if it can import them.
# That takes 0.8 s in every command, and no schema of Jupyter's needs them.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
