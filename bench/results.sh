#!/bin/sh
# Regenerates the tables in docs/results.md: DATA=folder bench/results.sh, from the repository's root.
#
# Under each "<!-- tables: PATTERN -->" go those tables of the last command above it whose
# titles match, up to "<!-- end -->". With "PATTERN; rows: PATTERN" they keep only their headers
# and the rows that match. The verdicts are prose, and must be read again afterwards.
# With ONLY=PATTERN, the commands that do not match are not run, and keep their tables.
set -eu
: "${DATA:?name the folder of the sets}" "${INTEROP_PYTHON:?name the Python that has the peers}"
export DATA
PATH="$PWD/bin:${INTEROP_PYTHON%/*}:$PATH"
page=docs/results.md
trap 'rm -f "$page.new"' EXIT

awk '
/^(clip2le|python|go run) / { command = $0 }
/^<!-- end -->$/ { stale = 0 }
!stale { print }
/^<!-- tables: .* -->$/ && command ~ ENVIRON["ONLY"] {
	split(substr($0, 14, length($0) - 17), patterns, "; rows: ")
	print command > "/dev/stderr"
	run = command "; echo status $?"
	keep = 0
	print ""
	while ((run | getline line) > 0) {
		if (line ~ /^status [0-9]+$/) break
		if (line ~ /^#### /) { keep = line ~ patterns[1]; rows = 0 }
		if (line ~ /^\|/) rows++
		unwanted = rows > 2 && patterns[2] != "" && line !~ patterns[2] && line != ""
		if (keep && !unwanted && (line != "" || last != "")) print (last = line)
	}
	close(run)
	if (line != "status 0") exit 1
	if (last != "") print ""
	stale = 1
}' "$page" >"$page.new"
mv "$page.new" "$page"
