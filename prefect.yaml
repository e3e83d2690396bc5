# Registers the flow with a Prefect server; see docs/running.md. Workers import the installed package.
name: sentopic
pull: []

deployments:
  - name: nightly
    entrypoint: sentopic.flows.run:run_flow
    description: Give every sentence of the new articles a topic, and publish the tables.
    parameters:
      sources: ["{{ $SENTOPIC_SOURCE }}"]
      store: "{{ $SENTOPIC_STORE }}"
    work_pool:
      name: sentopic
    schedules:
      - { slug: nightly, cron: "0 2 * * *", timezone: UTC }
    concurrency_limit: { limit: 1, collision_strategy: ENQUEUE }
