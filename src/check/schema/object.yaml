# The fields that the API server knows. `!` marks a required one, and `@` the first controller version to have it.
# Types: int, str, bool, int-or-str, strings (a map of them), map (any keys), any.
metadata: &metadata
  name: any
  generateName: str
  namespace: str
  labels: strings
  annotations: strings
  finalizers: [str]
  ownerReferences: any
  managedFields: any
  uid: str
  resourceVersion: str
  selfLink: str
  generation: int
  creationTimestamp: str
  deletionTimestamp: str
  deletionGracePeriodSeconds: int

shared:
  - &object {apiVersion: any, kind: any, metadata: *metadata, status: any}
  - &marks {annotations: strings, labels: strings}
