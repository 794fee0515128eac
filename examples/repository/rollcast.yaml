out: rendered
scenarios: [promote, abort@last]
apps:
  - glob: services/*/overlays/*
  - glob: charts/*
    values: ["envs/prod/{name}.yaml"]
    namespace: "{name}"
