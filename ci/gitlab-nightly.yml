# The nightly drift check as a GitLab job. Include this file from .gitlab-ci.yml, set the three
# variables, and add a pipeline schedule for an hour at which the cluster is idle. It needs a shell
# runner on the cluster's first server, with linkfit installed and mpirun able to reach the others.
linkfit-check:
  tags: [linkfit]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Two measurements at once would slow each other.
  resource_group: linkfit-nightly
  timeout: 1h
  variables:
    GIT_STRATEGY: none
    LINKFIT_HISTORY: /var/lib/linkfit/nights # must outlive the job
    LINKFIT_RANKS: "32"
    LINKFIT_HOSTS: a3-0:16,a3-1:16
  script:
    - rm -rf linkfit-results
    # The first night has nothing to be compared with, and fails unless --baseline is added.
    - >-
      linkfit check --history "$LINKFIT_HISTORY" -o linkfit-results
      -np "$LINKFIT_RANKS" -- --host "$LINKFIT_HOSTS"
  artifacts:
    when: always
    expire_in: 30 days
    paths: [linkfit-results]
    reports:
      junit: linkfit-results/check.xml
      metrics: linkfit-results/check.prom
