#!/bin/sh
# Report a failure and print its result, with nothing but kcat.
#
#     mendgate run
#     sh examples/kcat.sh
set -eu
kafka=${MENDGATE_BOOTSTRAP:-localhost:9092}
prefix=${MENDGATE_TOPICS__PREFIX:-}
id=kcat-$(date +%s)-$$

# One line is one failure. This output has single quotes, a quoted number and a trailing comma.
kcat -P -b "$kafka" -t "${prefix}repair" -k "$id" -H "mendgate-id=$id" -H mendgate-budget=0 <<'JSON'
{"output": "{'invoice_id': 'A-7', 'total': '418.60',}", "schema": {"type": "object", "properties": {"invoice_id": {"type": "string"}, "total": {"type": "number"}}, "required": ["invoice_id", "total"]}}
JSON

# With a budget of 0 an output ends on one of these topics, under the key that it came with.
for _ in $(seq 60); do
  for topic in repaired partial-salvage human-review dead-letter; do
    kcat -C -b "$kafka" -t "$prefix$topic" -e -q -X fetch.wait.max.ms=10 -f '%k %t %s\n' |
      grep "^$id " && exit
  done
  sleep 1
done
echo "No result for $id. Is a worker running?" >&2
exit 1
