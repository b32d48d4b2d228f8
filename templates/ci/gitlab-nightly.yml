# Copy to .gitlab-ci.yml, or include it from there. It needs a shell runner on a login node, a pipeline schedule, and
# the variable NIGHTLY_IMAGE. See docs/nightly.md in disagg-harness.

# The form of "Run pipeline". `expand: false` keeps a $ in a value as text.
variables:
  RERUN_GPU:
    description: GPU type
    value: gb200
    options: [gb200, gb300, h100]
  RERUN_TEST:
    description: ID of the test to rerun. Empty reruns all that were not green
    value: ""
    expand: false
  RERUN_RUN:
    description: Run to replay from
    value: latest
    expand: false
  RERUN_IMAGE:
    description: Another image, as [ALIAS=]REF. Empty keeps that run's
    value: ""
    expand: false

# Outside the checkout, which is wiped: reruns and clean-ups need the journals of earlier runs.
.folders: &folders |
  shared=${SHARED_DIR:-$HOME/disagg}
  export DISAGG_REPORTS=$shared/$LIST${CI_MERGE_REQUEST_IID:+/$CI_MERGE_REQUEST_IID}

.disagg:
  tags: [slurm-login]
  timeout: 23h
  # One job at a time in a reports folder.
  resource_group: disagg-$LIST
  variables:
    # Under the job's own limit, at which after_script would not run.
    RUNNER_SCRIPT_TIMEOUT: 22h
    RUNNER_AFTER_SCRIPT_TIMEOUT: 20m
  before_script:
    - *folders
    - mkdir -p "$DISAGG_REPORTS" "$shared/history"
    - ln -sfn "$shared/history" "$DISAGG_REPORTS/history"
    - ls "$DISAGG_REPORTS" >.earlier-runs
    - npm ci --no-audit --no-fund
  # A shell of its own, also after a failure or a cancel.
  after_script:
    - *folders
    - node_modules/.bin/disagg cleanup || echo "Jobs may still be live. Run disagg cleanup with DISAGG_REPORTS=$DISAGG_REPORTS"
    - |
      # Not the jobs' own logs, which may echo a secret.
      mkdir -p disagg-reports
      for run in "$DISAGG_REPORTS"/[0-9]*; do
        if [[ ! -f .earlier-runs ]] || grep -qxF "${run##*/}" .earlier-runs; then continue; fi
        for name in report.html summary.md junit.xml results.json results.csv failed.txt; do
          if [[ -f $run/$name ]]; then cp "$run/$name" disagg-reports/; fi
        done
      done
    # What an S3 outage held back.
    - node_modules/.bin/disagg upload
  artifacts:
    when: always
    paths: [disagg-reports]
    reports:
      junit: disagg-reports/junit.xml

# `exec`, and no npx or npm: they do not pass the runner's signal on, and the jobs would outlive a cancelled run.
nightly:
  extends: .disagg
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      # Each is a file: testlists/testlist_<LIST>.txt.
      - LIST: [gb200, gb300, h100]
  script:
    - |
      image=${NIGHTLY_IMAGE:?set the variable NIGHTLY_IMAGE}
      image=${image//@DATE@/$(date -u +%Y%m%d)}
      exec node_modules/.bin/vitest --disagg --testlist="testlist_$LIST.txt" --image="${image//@GPU@/$LIST}" \
        --label="commit=$CI_COMMIT_SHA"

premerge:
  extends: .disagg
  rules:
    # A merge request runs its code under your account on the cluster, so none from a fork may.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
  interruptible: true
  resource_group: disagg-premerge-$CI_MERGE_REQUEST_IID
  variables:
    LIST: premerge
  script:
    - exec node_modules/.bin/vitest --disagg --testlist="testlist_$LIST.txt" --no-record --label="commit=$CI_COMMIT_SHA"

rerun:
  extends: .disagg
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
  resource_group: disagg-$RERUN_GPU
  variables:
    LIST: $RERUN_GPU
  script:
    - |
      if [[ $RERUN_TEST ]]; then tests=(-- "$RERUN_TEST"); else tests=(--failed); fi
      exec node_modules/.bin/disagg rerun --run="${RERUN_RUN:-latest}" ${RERUN_IMAGE:+"--image=$RERUN_IMAGE"} "${tests[@]}"
