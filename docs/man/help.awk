# Turns one `part` of a program's --help into Markdown: usage, options, names or command.

function escaped(text) {
    gsub(/[*_<]/, "\\\\&", text)
    return text
}

function option(    flag) {
    match($0, /--[a-z-]+(, --[a-z-]+)*( [A-Z][A-Z:=.]*( |$))?/)
    flag = substr($0, RSTART, RLENGTH)
    $0 = substr($0, RSTART + RLENGTH)
    sub(/ $/, "", flag)
    sub(/^ +/, "")
    printf "\n`%s`\n%s\n", flag, $0 == "" ? "" : ": " escaped($0)
}

/^$/ { paragraph++ }

part == "usage" && !paragraph { print "    " substr($0, length("usage: ") + 1) }
part == "names" && /^  [a-z]/ && heading == "Commands:" { print $1 }
(part == "options" || part == "command") && /^  --/ { option(); next }

/^[A-Z][a-z]*:$/ { heading = $0; next }

part != "command" { next }
sub(/^usage: learnctl /, "") { print "\n## " escaped($0); next }
/^  / { print (example++ ? "" : "\n") "  " $0; next }
{ example = 0; sub(/^-/, "`-`"); print escaped($0) }
