# The nightly drift check as a GitHub Actions workflow. Copy it to .github/workflows/, and set the
# three values under `env`. It needs a self-hosted runner on the cluster's first server, with linkfit
# installed and mpirun able to reach the other servers.
name: Nightly link check

on:
  schedule:
    - cron: "17 18 * * *" # in UTC; choose an hour at which the cluster is idle
  workflow_dispatch:

permissions: {}

# Two measurements at once would slow each other.
concurrency: linkfit-nightly

env:
  LINKFIT_HISTORY: /var/lib/linkfit/nights # must outlive the job
  LINKFIT_RANKS: "32"
  LINKFIT_HOSTS: a3-0:16,a3-1:16

jobs:
  check:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    steps:
      # The first night has nothing to be compared with, and fails unless --baseline is added.
      - name: Measure and judge
        run: |
          rm -rf linkfit-results
          linkfit check --history "$LINKFIT_HISTORY" -o linkfit-results \
            -np "$LINKFIT_RANKS" -- --host "$LINKFIT_HOSTS"

      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('linkfit-results/check.md') != '' }}
        run: cat linkfit-results/check.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: linkfit-results
          path: linkfit-results
          retention-days: 30
