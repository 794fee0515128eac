//! The one table of rules. It feeds `check`, `--explain`, `--ignore`, SARIF and the docs page.

use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice, which never fails a run.
    Note,
    /// It can drop or misroute requests.
    Warning,
    /// The cluster refuses this, or traffic cannot follow the steps.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

/// What a finding means for the other commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildEffect {
    /// It is reported, and no more.
    Reported,
    /// The cluster would take it and then jam, or lose an object, so `build` refuses it.
    StopsBuild,
    /// The same, unless Git moves the traffic, and so is the one writer of the weights.
    StopsControllerBuild,
    /// It is no error, and `build` tells of it all the same.
    ToldByBuild,
    /// It is general advice about syncs, and is withdrawn where the Application is known.
    YieldsToApplication,
}

pub struct RuleInfo {
    pub id: &'static str,
    pub severity: Severity,
    pub effect: BuildEffect,
    pub harm: &'static str,
    pub remedy: &'static str,
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $effect:ident $harm:literal $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$name),*];

            pub fn info(self) -> RuleInfo {
                match self {$(
                    Rule::$name => RuleInfo {
                        id: $id,
                        severity: Severity::$severity,
                        effect: BuildEffect::$effect,
                        harm: $harm,
                        remedy: $remedy,
                    },
                )*}
            }
        }
    };
}

impl BuildEffect {
    /// Whether the finding holds only while the controller moves the traffic.
    pub fn needs_controller(self) -> bool {
        matches!(
            self,
            BuildEffect::StopsControllerBuild | BuildEffect::YieldsToApplication
        )
    }

    pub fn stops_build(self) -> bool {
        matches!(
            self,
            BuildEffect::StopsBuild | BuildEffect::StopsControllerBuild
        )
    }
}

impl Rule {
    /// Whether the rule is about what Git holds, or what a sync does. A dump tells of neither.
    pub fn is_about_git(self) -> bool {
        // Not `NginxCanaryCommitted`: the controller's own is told by its owner, and any other jams.
        matches!(
            self,
            Rule::AlbActionCommitted
                | Rule::AlbWeightCommitted
                | Rule::BuildRefuses
                | Rule::ReplicasCommitted
                | Rule::ServiceHashCommitted
                | Rule::StaleHold
                | Rule::SyncNeverLands
                | Rule::SyncUndoesRollout
                | Rule::WeightCommitted
                | Rule::WorkloadKeepsPods
                | Rule::WorkloadNotScaledDown
        )
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Rule, String> {
        Rule::ALL
            .iter()
            .copied()
            .find(|rule| rule.info().id == id)
            .ok_or_else(|| {
                match super::words::nearest(id, Rule::ALL.iter().map(|rule| rule.info().id)) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "`rollcast check --explain all` lists the rules".into(),
                }
            })
    }
}

rules! {
    HalfFormed "half-formed" Error StopsBuild
        "A manifest lacks its `apiVersion`, `kind` or name, so it cannot be applied."
        "Add the missing field. Look for a stray `---` or a wrong indent.";
    BrokenApp "broken-app" Error Reported
        "An app that was found in the repository cannot be built or read, so none of it is checked."
        "Mend what the message names. If Argo CD does not deploy the app, leave its files out with `--exclude`.";
    DuplicateObject "duplicate-object" Error StopsBuild
        "Two manifests describe one object. The one applied last wins, with no error."
        "Remove one, or leave its file out with `--exclude`.";
    DuplicateKey "duplicate-key" Warning Reported
        "A map has the same key twice. The last one counts, and the first is lost. JSON is not searched for this."
        "Merge the two entries.";
    RemovedApi "removed-api" Error Reported
        "The Ingress uses an API version that Kubernetes removed in 1.22."
        "Move it to `networking.k8s.io/v1`.";
    UnknownKind "unknown-kind" Error Reported
        "A Rollout has a wrong `apiVersion` or `kind`, so the API server refuses it."
        "Write `apiVersion: argoproj.io/v1alpha1` and `kind: Rollout`.";
    InvalidIngress "invalid-ingress" Error Reported
        "The API server refuses this Ingress: a legacy backend, no `pathType`, or a malformed path or port."
        "Write the path as `networking.k8s.io/v1` requires.";
    InvalidName "invalid-name" Error Reported
        "The API server refuses this name, label or annotation key."
        "Use letters, digits and `-`, within the length that the message gives.";
    UnknownField "unknown-field" Error Reported
        "A Rollout, analysis template, Service or Ingress has a field that does not exist, or not in this controller version. It is refused or dropped."
        "Correct its spelling or indent, or pass the `--controller` that you run.";
    WrongType "wrong-type" Error Reported
        "A value has a type that its field does not take. YAML reads `true`, `on` and `80` as non-strings."
        "Add or remove quotes, or correct the indent.";
    MissingField "missing-field" Error Reported
        "A field that the API server requires is missing."
        "Add the field.";
    InvalidSpec "invalid-spec" Error Reported
        "The controller marks the Rollout `InvalidSpec` and does nothing more with it."
        "Change the field that the finding names.";
    InvalidStep "invalid-step" Error Reported
        "The controller refuses one of the steps, and with it the whole Rollout."
        "Change the step that the finding names.";
    RouterCannot "router-cannot" Error Reported
        "The Rollout asks for something that its router cannot do, so the controller refuses it."
        "Remove the setting, or use a router that supports it.";
    RouterIgnores "router-ignores" Warning Reported
        "The controller accepts this step or setting, and the router does not act on it."
        "Remove it, or configure the router as the finding says.";
    MissingObject "missing-object" Error Reported
        "The Rollout names a Service, workload or routing object that the app does not have."
        "Correct the name, or add the object to the input.";
    NamespaceUnstated "namespace-unstated" Warning Reported
        "One object states a namespace and another does not, so a reference holds in one namespace only."
        "State the namespace on both, or pass `--namespace`.";
    MissingBackend "missing-backend" Error Reported
        "The routing object has no route to the Service that the controller looks for."
        "Route to the Service that the finding names.";
    PortMissing "port-missing" Error Reported
        "An nginx or Gateway API route names a port that the stable or canary Service lacks, so it gets no traffic."
        "Give both Services the port that the route names.";
    TargetPortMissing "target-port-missing" Warning Reported
        "A Service's `targetPort` names no port of the pods, so it has no endpoints."
        "Use a name from the pod template's `ports`, or the number.";
    ServiceSelector "service-selector" Error Reported
        "A Service selects a label that the pod template lacks, so the controller refuses the Rollout."
        "Select only labels that the pod template has.";
    ServiceShared "service-shared" Error Reported
        "Two Rollouts name one Service. The second to start is refused."
        "Give each Rollout its own Services.";
    ServiceSelectsVersion "service-selects-version" Warning Reported
        "A Service selects a label that changes with each release, so the old pods lose their traffic at once."
        "Select only labels that stay the same.";
    ServiceSelectsBoth "service-selects-both" Note Reported
        "A path uses a Service that the Rollout does not steer, so it reaches new pods as soon as they are ready."
        "Route it to a Service that the Rollout names.";
    ServiceHashCommitted "service-hash-committed" Warning Reported
        "Git sets the pod template hash in a selector, which the controller also writes."
        "Remove `rollouts-pod-template-hash` from the manifest.";
    AnalysisTemplate "analysis-template" Error Reported
        "The controller refuses the Rollout for an analysis: an argument has no value or two, two metrics share a name, or the rollout would wait for a metric that never ends."
        "Change the argument or the metric that the finding names.";
    AnalysisInvalid "analysis-invalid" Error Reported
        "The Rollout passes validation, and in mid-release its analysis cannot start or ends in Error."
        "Change the field that the finding names.";
    AnalysisCannotFail "analysis-cannot-fail" Warning Reported
        "A metric tolerates as many failures as it takes measurements, or an analysis judges nothing, so a bad release passes."
        "Set `failureLimit` below `count`, and give the analysis a condition that is no dry run.";
    AnalysisCannotPass "analysis-cannot-pass" Warning Reported
        "A metric can never succeed, so a good release stops too. A Prometheus query usually gives a list, which no number equals."
        "Compare `result[0]`, or change the field that the finding names.";
    AnalysisTooSlow "analysis-too-slow" Note Reported
        "Unless pods are slow to start, the steps end before the background analysis can fail."
        "Pause for longer, or let the analysis fail sooner.";
    GateSkipped "gate-skipped" Warning Reported
        "An analysis, experiment or plugin is written where the rollout never runs it or never waits for it."
        "Give it a step of its own, or lower `startingStep`.";
    TimerIgnored "timer-ignored" Warning Reported
        "`autoPromotionSeconds` does nothing beside `autoPromotionEnabled: false`, so the update waits for a person."
        "Remove one of the two.";
    ConfigRenamed "config-renamed" Warning Reported
        "Kustomize renamed a ConfigMap or Secret and not the pod's reference to it, so no new pod can start."
        "Add a `nameReference` for Rollouts under `configurations` in the kustomization.";
    RouterJams "router-jams" Error StopsBuild
        "The Rollout passes validation, and then every write to the router fails or panics: it never moves."
        "Change the field that the finding names.";
    WeightCommitted "weight-committed" Note YieldsToApplication
        "Git and the controller both write this object's weights, so a sync in mid-rollout resets them."
        "Set `ignoreDifferences` for the weights, with `ApplyOutOfSyncOnly=true` and not `RespectIgnoreDifferences=true`.";
    SyncUndoesRollout "sync-undoes-rollout" Warning Reported
        "The Application's syncs put Git's weights and routes back over those that the controller writes."
        "Paste the `ignoreDifferences` and the sync option that the finding prints.";
    SyncNeverLands "sync-never-lands" Warning Reported
        "With `RespectIgnoreDifferences=true` and an ignored field inside a list, no edit of that list in Git reaches the cluster. With `traffic: git`, an ignored weight does not reach it either."
        "Use `ApplyOutOfSyncOnly=true` instead, and edit the route only at rest. With `traffic: git`, ignore no weight.";
    ReplicasCommitted "replicas-committed" Warning Reported
        "Git and an autoscaler both set `replicas`, so each sync resizes the Rollout."
        "Remove `replicas` from the manifest.";
    AutoscalerTarget "autoscaler-target" Warning Reported
        "An autoscaler misses the Rollout that it is meant for, or shares it with another."
        "Give the Rollout one autoscaler, whose target has `apiVersion: argoproj.io/v1alpha1` and `kind: Rollout`.";
    WorkloadKeepsPods "workload-keeps-pods" Warning Reported
        "`workloadRef.scaleDown` does not keep the Deployment at 0, and the Deployment's pods take each new template with no step."
        "Once the Rollout is healthy, commit `replicas: 0` for the Deployment.";
    WorkloadNotScaledDown "workload-not-scaled-down" Note Reported
        "The Deployment of a `workloadRef` runs pods of its own, as it should only while you migrate."
        "Once the Rollout is healthy, commit `replicas: 0` for the Deployment.";
    UnmanagedBackend "unmanaged-backend" Warning Reported
        "A path reaches the Rollout's pods past the weights, and takes no part in the canary."
        "List its Ingress in the Rollout or its action in `actionNames`, or give its rule the canary Service too.";
    UnmanagedIngress "unmanaged-ingress" Note Reported
        "An Ingress of a controller that rollcast does not model leads to the stable Service, so it seems to take no part in the canary."
        "Move its traffic to the Rollout's router.";
    ManagedRouteElsewhere "managed-route-elsewhere" Warning Reported
        "Istio tries a header or mirror route first, so it also takes requests that are meant for another app."
        "Give the Rollout a delegate VirtualService of its own.";
    ManagedRouteDiffers "managed-route-differs" Warning Reported
        "A header or mirror route lacks the rewrite, headers or timeouts of the route that it bypasses."
        "Keep those settings where both routes get them, as the finding says.";
    RouteShadowed "route-shadowed" Warning Reported
        "An earlier rule takes every request of the rule that carries the weights. For Istio's sidecars, so may an older VirtualService with the same host."
        "Put the Rollout's rule first, and give a host one VirtualService.";
    StableEmpty "stable-empty" Error Reported
        "A step leaves the stable Service with no pods while requests still depend on it. ingress-nginx then answers 503 whatever the weight."
        "Keep every weight below the maximum, or turn `dynamicStableScale` off. With no router, remove `stableService`.";
    RequestsFail "requests-fail" Error Reported
        "In a frame of the promotion, requests go to a backend that has no ready pod."
        "Run `rollcast route` to see the backend, and give it pods or no weight.";
    WeightUnreachable "weight-unreachable" Warning Reported
        "With no router the share is a ratio of pods, and there are too few for the weight that a step asks for."
        "Use weights that the pods can give, run more replicas, or add a router.";
    StableDrained "stable-drained" Warning Reported
        "The last stable pods go in the same moment as their weight, and the balancer hears of the weight later."
        "Keep every weight below the maximum, or turn `dynamicStableScale` off.";
    WeightWithoutPods "weight-without-pods" Warning Reported
        "A frame of an abort sends requests to a Service that has no pods."
        "Lower the weight before the pods go.";
    CanaryOverloaded "canary-overloaded" Warning Reported
        "Each canary pod takes more than twice the load of a pod at rest."
        "Release `setCanaryScale` with `matchTrafficWeight: true` before the weight rises.";
    CanaryRecreated "canary-recreated" Warning Reported
        "The canary pods are deleted between steps, and new, untested ones take the traffic."
        "Set a weight before `matchTrafficWeight`.";
    ScaleSetsNothing "scale-sets-nothing" Warning Reported
        "A `setCanaryScale` names no size, so the canary follows the weight."
        "Give it `replicas`, `weight` or `matchTrafficWeight: true`.";
    NoStepMovesTraffic "no-step-moves-traffic" Warning Reported
        "The steps move pods and no traffic, so all requests switch in one jump at the end."
        "Add `setWeight` steps.";
    RouteWithoutPods "route-without-pods" Warning Reported
        "A route is set while the canary has no pods, so the controller removes it again for good."
        "Start canary pods in an earlier step.";
    WeightNotWritten "weight-not-written" Warning Reported
        "A step completes, and the router does not hold its weight."
        "Follow the finding: the cause is the canary's size or the controller version.";
    RolloutStalls "rollout-stalls" Warning Reported
        "The update can go no further, and the new revision never becomes stable."
        "Remove the cause that the finding names.";
    AbortStalls "abort-stalls" Warning Reported
        "An abort never ends, and leaves traffic on the canary."
        "Remove the cause that the finding names.";
    CrashKeepsWeight "crash-keeps-weight" Note Reported
        "If the new pods crash, the controller leaves their weight on them, because stable is too small to take it."
        "Turn `dynamicStableScale` off, or abort at once when the new pods fail.";
    RollbackStalls "rollback-stalls" Warning Reported
        "A revert of a blue-green Rollout never moves the traffic back."
        "Remove the cause that the finding names.";
    WayBackClosed "way-back-closed" Note Reported
        "After a blue-green promotion, a revert does not move the traffic back at once."
        "Remove the setting that the finding names, if the way back must be quick.";
    OldPodsStay "old-pods-stay" Warning Reported
        "The old pods are never scaled down after promotion."
        "Set `scaleDownDelaySeconds` to 1 or more, or mend the other cause that the finding names.";
    ExperimentStalls "experiment-stalls" Error Reported
        "An experiment never starts or its time is never up, so the rollout stops at its step."
        "Change the field that the finding names.";
    ExperimentService "experiment-service" Error Reported
        "An experiment's Service cannot be made or reached: its name is too long, or it lacks the port."
        "Name it with `service.name`, and list the port in the pod template.";
    ExperimentWeights "experiment-weights" Error Reported
        "The canary and the experiment together take more than all traffic."
        "Lower the weights.";
    AlbActionIgnored "alb-action-ignored" Error Reported
        "The backend has a real port, so the load balancer never reads the action that holds the weights."
        "Set the backend's port to the name `use-annotation`.";
    AlbActionCommitted "alb-action-committed" Warning YieldsToApplication
        "Git and the controller both write the action, and overwrite each other's weights."
        "Remove it, or set `ignoreDifferences` for it with `RespectIgnoreDifferences=true`.";
    AlbWeightCommitted "alb-weight-committed" Warning StopsControllerBuild
        "Git gives the canary a weight in an action that the controller writes, so each sync undoes an abort."
        "Remove the annotation, or let Git move traffic with `build --traffic git`.";
    AlbActionShared "alb-action-shared" Error StopsBuild
        "Two Rollouts write one action, and overwrite each other's weights."
        "Give each its own `rootService` or route name.";
    AlbActionMissing "alb-action-missing" Warning Reported
        "A backend uses an action that nothing in the app writes, so its path answers 503."
        "Add the action, or give the backend a real port.";
    AlbActionUnused "alb-action-unused" Error StopsBuild
        "`actionNames` lists an action that no path uses."
        "Correct the name, or add the path.";
    AlbActionNamesUnsplit "alb-action-names-unsplit" Note StopsControllerBuild
        "The API server refuses `actionNames`, so the Rollout can be previewed, and not deployed as it is."
        "Annotate it `rollcast/split-ingress: \"true\"`, or deploy with `--traffic git`.";
    AlbSplitRefused "alb-split-refused" Error StopsBuild
        "The Ingress cannot be split into members that route every request as it does."
        "Remove the cause that the finding names, or deploy with `--traffic git`.";
    AlbSplitMovesPaths "alb-split-moves-paths" Note ToldByBuild
        "Paths that the split moves to another Ingress get new target groups, which start with no healthy target."
        "Deploy the first split, and any change of it, at rest and at a quiet time.";
    AlbInvalidIngress "alb-invalid-ingress" Error Reported
        "The load balancer controller cannot build this Ingress, so its whole IngressGroup stops updating."
        "Correct the annotation or path that the finding names.";
    AlbConditionDropped "alb-condition-dropped" Warning Reported
        "A condition with an unknown `field`, or for a misspelt backend, is dropped, so the rule matches more than was meant."
        "Correct the name.";
    AlbPortMissing "alb-port-missing" Error Reported
        "A target names a port that its Service lacks, so the whole IngressGroup stops updating."
        "Use the Service's `port`, not its `targetPort`.";
    AlbNeedsNodePort "alb-needs-node-port" Error Reported
        "Instance targets need a node port, and the Service has none."
        "Set `target-type: ip`, or make the Service a `NodePort`.";
    AlbTargetTypeUnstated "alb-target-type-unstated" Warning Reported
        "No target type is stated, and the default, `instance`, cannot reach a ClusterIP Service."
        "Set `target-type: ip`, or make the Service a `NodePort`.";
    AlbLimit "alb-limit" Error Reported
        "A rule or action passes a fixed limit, and AWS refuses it."
        "Spread the values over several paths, or use fewer.";
    AlbHeaderRouteElsewhere "alb-header-route-elsewhere" Warning Reported
        "The controller adds a header route to every rule, so it also captures a host or path that others serve."
        "Move that host or path to an Ingress of its own.";
    AlbHeaderRouteShadowed "alb-header-route-shadowed" Warning Reported
        "The load balancer puts Exact and Prefix paths ahead of the header route, so they win."
        "Make the Rollout's path `ImplementationSpecific`, such as `/*`.";
    AlbSelectorSwitch "alb-selector-switch" Note Reported
        "On promotion the stable Service changes pods under a live target group, which can drop requests."
        "Use `pingPong`, which moves weights and never switches a live Service.";
    AlbStickinessMissing "alb-stickiness-missing" Error Reported
        "AWS refuses a weighted action without group stickiness when its target groups are sticky."
        "Enable `stickinessConfig`.";
    AlbStickinessOutlastsPods "alb-stickiness-outlasts-pods" Warning Reported
        "Clients stick to the old target group for longer than its pods live."
        "Set `scaleDownDelaySeconds` above the stickiness duration.";
    NginxCanaryCommitted "nginx-canary-committed" Error StopsBuild
        "The controller never adopts a canary Ingress that it did not create, so the rollout jams."
        "Remove the Ingress from Git. To deploy weights from Git, use `build --traffic git`, which makes it.";
    NginxCanaryCancelled "nginx-canary-cancelled" Warning Reported
        "Another Ingress claims the canary's Service or its path first, so ingress-nginx ignores the weight."
        "Give the other Ingress a Service of its own, or remove it.";
    NginxOverlapRefused "nginx-overlap-refused" Error Reported
        "Two Ingresses have the same host and path, so the admission webhook of ingress-nginx refuses the second."
        "Keep the path in one Ingress.";
    NginxDuplicateLocation "nginx-duplicate-location" Error Reported
        "Two paths give one location, and nginx refuses its whole configuration."
        "Move the path to an Ingress of its own.";
    NginxAnnotationDropped "nginx-annotation-dropped" Warning Reported
        "A canary annotation is discarded, overridden or without effect."
        "Use only the characters that ingress-nginx allows, and set each annotation once.";
    NginxOtherPathsCopied "nginx-other-paths-copied" Note Reported
        "The canary Ingress repeats a path to another Service, which breaks if the canary is ever the older one."
        "Move that path to an Ingress of its own.";
    NginxPathRefused "nginx-path-refused" Warning Reported
        "Since 1.12, ingress-nginx by default refuses an Exact or Prefix path that looks like a regular expression."
        "Use `pathType: ImplementationSpecific`.";
    NginxTotalFloor "nginx-total-floor" Warning Reported
        "ingress-nginx raises a weight total under 100 to 100, so each weight sends less than was meant."
        "Remove `maxTrafficWeight`, or set it to 100 or more.";
    TraefikApiGroup "traefik-api-group" Note Reported
        "The TraefikService is not in the API group that the controller reads by default: `traefik.io` from 1.10, and `traefik.containo.us` before."
        "Run the controller with `--traefik-api-group` and `--traefik-api-version`.";
    IstioSubsetMissing "istio-subset-missing" Error Reported
        "The DestinationRule lacks the stable or canary subset, so requests to it fail."
        "Add the subset.";
    RouteDeleted "route-deleted" Warning Reported
        "The controller deletes a destination, subset or rule that the manifest has."
        "Move it to an object that the Rollout does not name.";
    ExperimentBackendStays "experiment-backend-stays" Warning Reported
        "The Gateway API plugin can leave an experiment's backend in the route after its Service is gone."
        "Remove the backend after the experiment, or run the experiment without a weight.";
    InvalidAnnotation "invalid-annotation" Error StopsBuild
        "A `rollcast/*` annotation is unknown, or its value cannot be used."
        "Write it as the finding says.";
    BuildRefuses "build-refuses" Error Reported
        "The plugin, or an annotation such as a hold, shows that `build` deploys the app, and `build` refuses it, so every sync fails. `check` takes the controller to move the traffic, unless the plugin's `traffic` says `git`."
        "Do as the finding says. For a hold, `plan` names the next one that `build` takes.";
    StaleHold "stale-hold" Warning Reported
        "The hold was written for another release, so `build` holds this one at `initial`."
        "Write the hold with the release that `plan` prints.";
    HoldSkipsGates "hold-skips-gates" Warning Reported
        "The change moves a hold past a pause or an analysis, or lets a new release through an advanced hold. Only `--base` and `--live` can tell."
        "Commit each hold in turn. The finding names the first.";
    SelectorChanged "selector-changed" Error Reported
        "The change edits a Rollout's `spec.selector`, which the API server refuses from Argo Rollouts 1.9 on. Only `--base` and `--live` can tell."
        "Keep the selector, or add a Rollout with another name and then remove the old one.";
    TakeoverShrinks "takeover-shrinks" Warning Reported
        "A new Rollout replaces a Deployment that has more pods than the Rollout starts with, or whose pods go before the Rollout's are ready. Only `--base` and `--live` can tell."
        "In the commit that adds the Rollout, state its `replicas` and leave the Deployment's pods running.";
    NodeSelectorInvalid "node-selector-invalid" Error StopsBuild
        "`target-node-labels` is not a selector, is ambiguous, or can match no node."
        "Correct it. For either of two values write `key in (a,b)`.";
    NodesUnlabelled "nodes-unlabelled" Note StopsBuild
        "The selector needs a marker label, and `build` refuses it until the nodes are said to carry one."
        "Follow `rollcast nodes`, and commit the annotation that it prints.";
    NodeSelectorIgnored "node-selector-ignored" Warning Reported
        "With `ip` targets the load balancer controller never reads `target-node-labels`."
        "Remove the annotation, or use `instance` targets.";
    NodeSelectorsDiffer "node-selectors-differ" Warning Reported
        "The stable and canary Services register different nodes, so a step also moves traffic between nodes."
        "Give both the same selector, or set it once on the Ingress.";
}
