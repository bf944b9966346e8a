# A performance gate for GitHub Actions. Copy it to .github/workflows/ and change the command.
# docs/how-to/gate-a-change.md has the steps.
name: Performance
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  benchmark:
    # A runner that has the `regatta` CLI and can reach your server. The benchmark itself runs on an agent.
    runs-on: self-hosted
    # A fork gets no secrets, and its code should not run on your agents.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    env:
      REGATTA_TOKEN: ${{ secrets.REGATTA_TOKEN }}
      # Through a variable, so that a branch's name is never read as shell code.
      BRANCH: ${{ github.head_ref || github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - name: Measure
        run: |
          job=$(regatta run command --as my-trainer --upload . --repeat 3 --on name=bench-1 \
            --tag "branch=$BRANCH" --detach -- python3 train.py)
          echo "JOB=$job" >>"$GITHUB_ENV"
          regatta wait "$job" --fail-if-skipped
      - name: Compare with main
        if: github.event_name == 'pull_request'
        run: regatta check "$JOB" --against branch=main --fail-if-slower 3% --format markdown -o "$GITHUB_STEP_SUMMARY"
