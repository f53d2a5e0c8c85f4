---
# For a self-hosted runner on the lab's control machine. docs/nightly.md says how to set one up.
name: nightly

"on":
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: vcpe-lab
  cancel-in-progress: false

jobs:
  nightly:
    runs-on: [self-hosted, linux, vcpe]
    timeout-minutes: 360
    env:
      CAMPAIGN: ${{ vars.VCPE_CAMPAIGN || 'nightly' }}
      INVENTORY: ${{ vars.VCPE_INVENTORY || 'local' }}
      HISTORY: ${{ vars.VCPE_HISTORY }}
    steps:
      - uses: actions/checkout@v5
      - run: make venv
      - name: Run the night
        run: |
          history=${HISTORY:-$HOME/.local/state/vcpe/history}
          echo "HISTORY=$history" >>"$GITHUB_ENV"
          touch started
          exec .venv/bin/vcpe nightly "$CAMPAIGN" -i "$INVENTORY" --history "$history" --label "${GITHUB_SHA:0:12}"
        shell: bash
      # The runner kills a cancelled step after ten seconds, which is too few for its own teardown.
      - name: Remove the lab of a night that was cut short
        if: ${{ cancelled() }}
        run: .venv/bin/vcpe down -i "$INVENTORY"
        shell: bash
      - name: Collect its reports
        if: ${{ !cancelled() }}
        run: |
          mkdir night
          for file in "$HISTORY"/trend.html "$HISTORY"/latest/{report.html,report.md,junit.xml,results.csv}; do
            if [ "$file" -nt started ]; then cp "$file" night; fi
          done
        shell: bash
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: night
          path: night
