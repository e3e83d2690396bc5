# The deployments, for `prefect deploy --all` and for `sentopic serve`; see docs/prefect.md.
# It lies in the package so that an installed sentopic has it. Workers import that package, and so pull nothing.
name: sentopic
pull: []
build:
  - sentopic.flows.prefill.from_environment: { id: given }

definitions:
  shared: &shared
    work_pool: { name: sentopic }
    parameters: &store
      store: "{{ given.SENTOPIC_STORE }}"
      scheduler: "{{ given.SENTOPIC_SCHEDULER }}"
  changing: &changing
    <<: *shared
    parameters: &loading { <<: *store, load: "{{ given.SENTOPIC_LOAD }}" }
  one_at_a_time: &one_at_a_time { limit: 1, collision_strategy: ENQUEUE }

deployments:
  - <<: *shared
    name: nightly
    entrypoint: sentopic.flows.run:run_flow
    parameters: { <<: *loading, sources: "{{ given.SENTOPIC_SOURCE }}" }
    concurrency_limit: *one_at_a_time
    schedules:
      - { slug: nightly, cron: "0 2 * * *", timezone: UTC, active: "{{ given.has_nights }}" }
  - <<: *shared
    name: backfill
    entrypoint: sentopic.flows.backfill:backfill_flow
    parameters: { <<: *loading, sources: "{{ given.SENTOPIC_SOURCE_UNDATED }}" }
    concurrency_limit: *one_at_a_time
  - { <<: *changing, name: refit, entrypoint: "sentopic.flows.run:refit_flow" }
  - { <<: *changing, name: relabel, entrypoint: "sentopic.flows.run:relabel_flow" }
  - { <<: *changing, name: reencode, entrypoint: "sentopic.flows.run:reencode_flow" }
  - { <<: *shared, name: sweep, entrypoint: "sentopic.flows.sweep:sweep_flow" }
  - { <<: *shared, name: evaluate, entrypoint: "sentopic.flows.evaluate:evaluate_flow" }
  - { <<: *changing, name: rollback, entrypoint: "sentopic.flows.rollback:rollback_flow" }
  - { <<: *shared, name: verify, entrypoint: "sentopic.flows.verify:verify_flow" }
  - { <<: *changing, name: forget, entrypoint: "sentopic.flows.forget:forget_flow" }
  - <<: *shared
    name: load
    entrypoint: sentopic.flows.loading:load_flow
    parameters: { store: "{{ given.SENTOPIC_STORE }}" }
