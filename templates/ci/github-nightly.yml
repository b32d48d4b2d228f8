# Copy to .github/workflows/nightly.yml. It needs a self-hosted runner on a login node, and the repository variable
# NIGHTLY_IMAGE. See docs/nightly.md in disagg-harness.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  pull_request:
  workflow_dispatch:
    inputs:
      gpu:
        description: GPU type
        type: choice
        options: [gb200, gb300, h100]
      test:
        description: ID of the test to rerun. Empty reruns all that were not green
        type: string
      run:
        description: Run to replay from
        type: string
        default: latest
      image:
        description: Another image, as [ALIAS=]REF. Empty keeps that run's
        type: string

permissions:
  contents: read

jobs:
  disagg:
    # A pull request runs its code under your account on the cluster, so none from a fork may.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        # Each is a file: testlists/testlist_<list>.txt.
        list: >-
          ${{ fromJSON(github.event_name == 'pull_request' && '["premerge"]'
          || inputs.gpu && format('[{0}]', toJSON(inputs.gpu))
          || '["gb200", "gb300", "h100"]') }}
    # One job at a time in a reports folder. A new push replaces a pull request's run; a night's is left to finish.
    concurrency:
      group: disagg-${{ matrix.list }}-${{ github.event.pull_request.number }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
    timeout-minutes: 1380
    defaults:
      run:
        shell: bash
    # Values reach the shell as variables, never by substitution into its text.
    env:
      LIST: ${{ matrix.list }}
      CHANGE: ${{ github.event.pull_request.number }}
      SHARED_DIR: ${{ vars.SHARED_DIR }}
      # Where you use them:
      # HF_TOKEN: ${{ secrets.HF_TOKEN }}
      # DISAGG_WEBHOOK_URL: ${{ secrets.DISAGG_WEBHOOK_URL }}
      # AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      # AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install
        run: npm ci --no-audit --no-fund

      - name: Choose the folders
        id: folders
        run: |
          # Outside the checkout, which is wiped: reruns and clean-ups need the journals of earlier runs.
          shared=${SHARED_DIR:-$HOME/disagg}
          reports=$shared/$LIST${CHANGE:+/$CHANGE}
          mkdir -p "$reports" "$shared/history"
          ln -sfn "$shared/history" "$reports/history"
          ls "$reports" >"$RUNNER_TEMP/earlier-runs"
          echo "DISAGG_REPORTS=$reports" >>"$GITHUB_ENV"

      # `exec`, and no npx or npm: they do not pass the runner's signal on, and the jobs would outlive a cancelled run.
      - name: Test tonight's image
        if: github.event_name == 'schedule'
        timeout-minutes: 1320
        env:
          NIGHTLY_IMAGE: ${{ vars.NIGHTLY_IMAGE }}
        run: |
          image=${NIGHTLY_IMAGE:?set the repository variable NIGHTLY_IMAGE}
          image=${image//@DATE@/$(date -u +%Y%m%d)}
          exec node_modules/.bin/vitest --disagg --testlist="testlist_$LIST.txt" --image="${image//@GPU@/$LIST}" \
            --label="commit=$GITHUB_SHA"

      - name: Test a change, recording nothing
        if: github.event_name == 'pull_request'
        timeout-minutes: 240
        run: exec node_modules/.bin/vitest --disagg --testlist="testlist_$LIST.txt" --no-record --label="commit=$GITHUB_SHA"

      - name: Rerun
        if: github.event_name == 'workflow_dispatch'
        timeout-minutes: 1320
        env:
          RERUN_TEST: ${{ inputs.test }}
          RERUN_RUN: ${{ inputs.run }}
          RERUN_IMAGE: ${{ inputs.image }}
        run: |
          if [[ $RERUN_TEST ]]; then tests=(-- "$RERUN_TEST"); else tests=(--failed); fi
          exec node_modules/.bin/disagg rerun --run="${RERUN_RUN:-latest}" ${RERUN_IMAGE:+"--image=$RERUN_IMAGE"} "${tests[@]}"

      - name: Cancel any job left behind
        if: always() && steps.folders.outcome == 'success'
        run: exec node_modules/.bin/disagg cleanup

      - name: Gather the reports
        if: always() && steps.folders.outcome == 'success'
        run: |
          # Not the jobs' own logs, which may echo a secret.
          mkdir -p disagg-reports
          for run in "$DISAGG_REPORTS"/[0-9]*; do
            if grep -qxF "${run##*/}" "$RUNNER_TEMP/earlier-runs"; then continue; fi
            for name in report.html summary.md junit.xml results.json results.csv failed.txt; do
              if [[ -f $run/$name ]]; then cp "$run/$name" disagg-reports/; fi
            done
          done

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: disagg-${{ matrix.list }}-${{ github.run_attempt }}
          path: disagg-reports
          if-no-files-found: warn

      - name: Send what an S3 outage held back
        if: always() && steps.folders.outcome == 'success'
        continue-on-error: true
        run: exec node_modules/.bin/disagg upload
