# Mounted in the sidecar at /home/argocd/cmp-server/config/plugin.yaml; never applied to a cluster.
# It has no `discover`, so it runs only for Applications that name it, and no `version`, which they would have to repeat.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: rollcast
spec:
  generate:
    command: [rollcast, argocd, generate]
  parameters:
    dynamic:
      command: [rollcast, argocd, parameters]
