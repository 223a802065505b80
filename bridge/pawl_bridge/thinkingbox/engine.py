"""Finds out which ThinkingBox this interpreter has, and puts the data checkout's tool servers on its path."""

import logging
import sys
from importlib import metadata, util
from pathlib import Path

from pawl_bridge.benchmark import WrongEngineError, source_digest
from pawl_bridge.channel import Json

SERVERS = "tb_business_ops_servers_202606"
# The framework has had one version number for all its commits.
REFERENCE_VERSION = "0.1.0+dafead8"
REFERENCE_DIGESTS = ["4e523b9fa18357e9", "7bc1c06038b97ed5"]
FIRST_UNSUPPORTED = {"fastmcp": 4, "mcp": 2}


def prepare(data: Path) -> Json:
    """Must run before anything is imported from `thinkingbox`."""
    spec = util.find_spec("thinkingbox")
    if spec is None or spec.origin is None:
        raise WrongEngineError("has no ThinkingBox installed")
    for name, unsupported in FIRST_UNSUPPORTED.items():
        version = metadata.version(name)
        if int(version.split(".")[0]) >= unsupported:
            raise WrongEngineError(f"has {name} {version}, and ThinkingBox needs {name}<{unsupported}")
    if util.find_spec("odata_query") is None:
        raise WrongEngineError(
            f"lacks odata-query, which the tool servers in {data / 'servers' / SERVERS} need"
        )
    sys.path.insert(0, str(data / "servers" / SERVERS))
    logging.disable()
    digests = [
        source_digest(Path(spec.origin).parent, ["common/*.py", "tools/client/*.py"]),
        source_digest(data / "servers" / SERVERS / SERVERS, ["**/*.py", "**/*.json"]),
    ]
    reference = digests == REFERENCE_DIGESTS
    version = REFERENCE_VERSION if reference else f"0.1.0+modified.{'.'.join(digests)}"
    return {"name": "thinkingbox", "version": version, "reference": reference}
