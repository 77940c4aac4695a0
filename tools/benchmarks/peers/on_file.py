"""What `mendgate check FILE --json` does, with json_repair and a validator."""

import json
import sys
from pathlib import Path

from handler import decide

for line in Path(sys.argv[1]).read_bytes().splitlines():
    try:
        print(json.dumps(decide(line)))
    except (ValueError, RecursionError) as error:
        print(json.dumps({"errors": [str(error)]}))
