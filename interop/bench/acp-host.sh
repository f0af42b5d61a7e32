#!/usr/bin/env bash
# A host that speaks just enough of the Agent Client Protocol to begin a turn, and never ends it.
# It appends its process id and its start time to the file $1. It needs bash 5 and starts no program.
echo "$$ $EPOCHREALTIME" >>"$1"

say() { echo "{\"jsonrpc\":\"2.0\",$1}"; }

while read -r line; do
  [[ $line =~ \"id\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
  case $line in
  *'"initialize"'*) say "\"id\":$id,\"result\":{\"protocolVersion\":1}" ;;
  *'"session/new"'*) say "\"id\":$id,\"result\":{\"sessionId\":\"s$$\"}" ;;
  *'"session/prompt"'*)
    call='"toolCallId":"1","title":"make","kind":"execute","status":"in_progress"'
    update="\"update\":{\"sessionUpdate\":\"tool_call\",$call}"
    say "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s$$\",$update}"
    ;;
  esac
done
