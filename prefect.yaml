# The deployments that run decision-audit unattended; docs/operations.md explains them.
#
#   export DECISION_AUDIT_FOLDER=/srv/specs DECISION_AUDIT_OUT=/srv/audits
#   prefect work-pool create decision-audit --type process
#   prefect deploy --all
#   prefect worker start --pool decision-audit --limit 6
name: decision-audit

# The code comes from the installed package, so nothing is pulled. Runs start in the folder of specs.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $DECISION_AUDIT_FOLDER }}"

definitions:
  work_pool: &work_pool
    name: decision-audit
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"
        PREFECT_SERVER_ANALYTICS_ENABLED: "false"
        DO_NOT_TRACK: "1"
  parameters: &parameters
    out: "{{ $DECISION_AUDIT_OUT }}"

# No `concurrency_limit` anywhere: a server that restarts never frees the slots that were held. The ticks take a file
# lock instead, and the reviews have a queue of their own, which the schedule limits to two at a time.
deployments:
  - name: decision-audit
    entrypoint: decision_flows.review.schedule_flow
    schedules:
      - {slug: tick, cron: "*/5 * * * *"}
    parameters: *parameters
    work_pool: *work_pool
    tags: [decision-audit]

  - name: decision-audit
    entrypoint: decision_flows.review.review_flow
    parameters: *parameters
    work_pool:
      <<: *work_pool
      work_queue_name: reviews
    tags: [decision-audit]

  - name: decision-audit
    entrypoint: decision_flows.watch.watch_flow
    schedules:
      - {slug: tick, cron: "2-59/10 * * * *"}
    parameters: *parameters
    work_pool: *work_pool
    tags: [decision-audit]

  # No `within` and no CANCEL_NEW here: both drop alerts. The flow itself skips what has been audited.
  - name: decision-audit
    entrypoint: decision_flows.reaudit.reaudit_flow
    triggers:
      - name: decision-audit re-audit on drift
        type: event
        expect: [decision-audit.drift]
        for_each: [prefect.resource.id]
        parameters:
          name: "{{ event.resource.id | replace('decision-audit.model.', '', 1) }}"
          alert_id: "{{ (event.payload.get('id') or event.id) | string | truncate(200, true, '', 0) }}"
          note: "{{ (event.payload.get('note') or '') | string | truncate(1000, true, '…', 0) }}"
    parameters: *parameters
    work_pool: *work_pool
    tags: [decision-audit]
