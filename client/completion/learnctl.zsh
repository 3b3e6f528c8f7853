#compdef learnctl learnd
# No word is ever evaluated: compadd quotes what it inserts.

local line
local -a lines names shown expl
lines=("${(@f)$(/usr/share/learnd/candidates "${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")}")

if [[ $lines[1] != words ]]; then
    compset -P 1 '--*='
    [[ $lines[1] = files ]] && _files || _files -/
    return
fi

for line in "${(@)lines[2,-1]}"; do
    if [[ $line = *$'\t'* ]]; then
        shown+=("${line/$'\t'/:}")
    else
        names+=("$line")
    fi
done
if (($#shown)); then
    _describe 'command or option' shown
else
    _wanted names expl name compadd -a names
fi
