#!/usr/bin/env bats
# The manual's own commands, and its links.
load common

pages() {
    printf '%s\n' "$ROOT"/README*.md "$ROOT"/docs/*.md
}

# usage: blocks LANGUAGE PAGE
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$2"
}

# usage: run_page PAGE      Runs its sh blocks in order, in a folder of the page's name.
run_page() {
    local name=${1##*/}
    mkdir "$name"
    ln -s "$ROOT/examples" "$name/examples"
    blocks sh "$1" >"$name.sh"
    echo "== $1"
    (cd "$name" && PATH=$BUILD:$PATH XDG_DATA_HOME=$PWD/data \
        bash -eo pipefail "../$name.sh" </dev/null >output)
}

@test "every sh block of the manual runs, and the README shows its real output" {
    while read -r page; do
        run_page "$page"
    done < <(pages | grep -v 'tutorial.md$\|zh-CN.md$')
    blocks text "$ROOT/README.md" >shown
    [[ -s shown ]]
    head -n "$(wc -l <shown)" README.md/output | diff shown -
}

# bats test_tags=alone
@test "the tutorial leads from a measurement to a launch command and a nightly check" {
    need_tool mpirun
    run_page "$ROOT/docs/tutorial.md"
    cd tutorial.md
    for text in 'a stand-in measured on host memory' 'time to first token' 'vllm serve Qwen/Qwen3-32B' \
        'Verdict: inconclusive' 'roce has been creeping'; do
        grep -qF "$text" output
    done
    grep -q 'How many servers' report/index.html
}

@test "the tutorial's Python prints a shorter step for each wider layout" {
    need_tool python3
    blocks python "$ROOT/docs/tutorial.md" | PATH=$BUILD:$PATH python3 - >totals
    [[ $(sort -k2,2gr totals | cut -d' ' -f1 | xargs) == '2 4 8' ]]
}

@test "the Chinese README has the same commands, output and percentages" {
    facts() {
        blocks sh "$1"
        blocks text "$1"
        grep -oE '[0-9.]+%' "$1" | sort
    }
    diff <(facts "$ROOT/README.md") <(facts "$ROOT/README.zh-CN.md")
}

@test "every link of the manual leads to a file, and the README lists every page" {
    while read -r page; do
        while read -r target; do
            [[ -e ${page%/*}/$target ]] || { echo "$page: $target"; false; }
        done < <(grep -oP '\]\(\K(?!https?:|#)[^)#]+' "$page")
    done < <(pages)
    for page in "$ROOT"/docs/*.md; do
        grep -qF "(docs/${page##*/})" "$ROOT/README.md"
        grep -qF "(docs/${page##*/})" "$ROOT/README.zh-CN.md"
    done
}
