# The flows on a work pool whose workers have forwardcheck installed. See docs/operating.md.
name: forwardcheck

# A worker would otherwise start each run in a temporary folder, and lose a relative store with it.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $FORWARDCHECK_FOLDER }}"

deployments:
  - name: pool
    entrypoint: forwardcheck.flows.daily.daily
    work_pool: &pool
      name: forwardcheck
    concurrency_limit: 1
    schedules:
      - cron: "5 6-9 * * 1-6"
        timezone: America/New_York
  - name: pool
    entrypoint: forwardcheck.flows.study.study
    work_pool: *pool
  - name: pool
    entrypoint: forwardcheck.flows.verify.verify
    work_pool: *pool
