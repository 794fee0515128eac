# The plugin's sidecar. Build it from the project's root: docker build -f deploy/argocd/Dockerfile .
# Set ARGOCD_IMAGE to the image of your repo server, so that charts and overlays are built by the same helm and kustomize.
ARG ARGOCD_IMAGE

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /built

FROM ${ARGOCD_IMAGE}
COPY --from=build /built/bin/rollcast /usr/local/bin/rollcast
COPY deploy/argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
USER 999
