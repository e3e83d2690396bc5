# The deployments, for `prefect deploy --all` and for `sentopic serve`; see docs/prefect.md.
# It lies in the package so that an installed sentopic has it. Workers import that package, and so pull nothing.
name: sentopic
pull: []
build:
  - sentopic.flows.prefill.from_environment: { id: given }

definitions:
  on_a_store: &on_a_store
    work_pool: { name: sentopic }
    parameters: &store
      store: "{{ given.SENTOPIC_STORE }}"
      scheduler: "{{ given.SENTOPIC_SCHEDULER }}"
  on_sources: &on_sources
    <<: *on_a_store
    parameters:
      <<: *store
      sources: "{{ given.SENTOPIC_SOURCE }}"
    concurrency_limit: { limit: 1, collision_strategy: ENQUEUE }

deployments:
  - <<: *on_sources
    name: nightly
    entrypoint: sentopic.flows.run:run_flow
    schedules:
      - { slug: nightly, cron: "0 2 * * *", timezone: UTC, active: "{{ given.is_complete }}" }
  - { <<: *on_a_store, name: relabel, entrypoint: "sentopic.flows.run:relabel_flow" }
  - { <<: *on_a_store, name: sweep, entrypoint: "sentopic.flows.sweep:sweep_flow" }
