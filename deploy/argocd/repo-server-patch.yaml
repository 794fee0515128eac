# Adds the sidecar to the repo server. Put the name of your image in it first.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: rollcast
          image: example.com/rollcast-sidecar:0.1.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            # Helm writes below its home when it fetches a chart's dependencies.
            - {name: HOME, value: /tmp}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            # Its own, and not the repo server's.
            - {name: rollcast-tmp, mountPath: /tmp}
      volumes:
        - {name: rollcast-tmp, emptyDir: {}}
