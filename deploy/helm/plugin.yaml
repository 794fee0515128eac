# Makes `--post-renderer rollcast` work in Helm 4: `helm plugin install` this folder, with rollcast on the PATH.
# Helm does not pass its namespace on: add `--post-renderer-args=--namespace=NAME`.
apiVersion: v1
type: postrenderer/v1
name: rollcast
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: rollcast
      args: [build, "-"]
