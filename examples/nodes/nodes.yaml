# What `kubectl get nodes -o yaml` prints, cut to the fields that matter.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: gateway-a
      labels: {install: gateway, topology.kubernetes.io/zone: us-west-2a}
    status:
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: gateway-b
      labels: {install: gateway, topology.kubernetes.io/zone: us-west-2b}
    status:
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: gateway-c
      labels: {install: gateway, topology.kubernetes.io/zone: us-west-2c}
    status:
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: batch-b
      labels: {install: batch, topology.kubernetes.io/zone: us-west-2b}
    status:
      conditions: [{type: Ready, status: "True"}]
