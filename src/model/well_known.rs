//! The names and defaults of other programs that several parts of rollcast read.

/// The controller's annotation on a Service or a DestinationRule, which names its Rollout.
pub const MANAGED_BY: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";
/// The annotation in which `kubectl apply` keeps the manifest that it was given.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The label of the Secrets that tell Argo CD of its clusters.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// The one router plugin whose settings rollcast reads.
pub const GATEWAY_PLUGIN: &str = "argoproj-labs/gatewayAPI";

/// What Kubernetes gives a workload that states no `replicas`.
pub const DEFAULT_REPLICAS: u32 = 1;

/// Where an object goes that states no namespace, if nobody names one.
pub const DEFAULT_NAMESPACE: &str = "default";

/// The name and the address of the cluster that Argo CD runs in.
pub const LOCAL_NAME: &str = "in-cluster";
pub const LOCAL_SERVER: &str = "https://kubernetes.default.svc";
