# Fits a page of the manual into a man page. Its title goes, its headings move up a level, and
# its tables, which are too wide for a terminal, become lists.

# A link keeps its words, and names the page if that is another.
function unlinked(text,    link, words, page) {
    while (match(text, /!?\[[^]]*\]\([^)]*\)/)) {
        link = words = page = substr(text, RSTART, RLENGTH)
        sub(/^!?\[/, "", words)
        sub(/\]\(.*/, "", words)
        sub(/.*\]\(/, "", page)
        sub(/[#)].*/, "", page)
        if (page ~ /^[a-z]*\.md$/)
            words = words " (*" page "*)"
        text = substr(text, 1, RSTART - 1) (link ~ /^!/ ? "" : words) substr(text, RSTART + RLENGTH)
    }
    return text
}

function cells_of(row, cells,    count, i) {
    gsub(/\\\|/, "\\&#124;", row)
    count = split(row, cells, / *\| */) - 1
    for (i = 2; i <= count; i++)
        gsub(/&#124;/, "|", cells[i])
    return count
}

# The first cell is the term, the last says what it means, and those between are labelled.
function item(    cells, last, i, meaning) {
    last = cells_of($0, cells)
    meaning = cells[last]
    for (i = 3; i < last; i++)
        if (cells[i] != "")
            meaning = meaning (meaning == "" ? "" : "  \n  ") headings[i] ": " cells[i]
    printf "\n%s\n%s\n", cells[2], meaning == "" ? "" : ": " meaning
}

/^```/ { fenced = !fenced }
fenced || /^    / { print; next }

{ $0 = unlinked($0); row = /^\|/ ? row + 1 : 0 }

row == 1 { cells_of($0, headings) }
row > 2 { item() }
row || /^# / { next }
/^## / { $0 = toupper($0) }
{ sub(/^##/, "#"); print }
