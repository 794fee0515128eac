# Continues object.yaml.
parts:
  - &selector
    matchLabels: strings
    matchExpressions: [{key!: str, operator!: str, values: [str]}]
  - &args
    - {name!: str, value: str, valueFrom: {fieldRef: {fieldPath!: str}, podTemplateHashValue: str}}
  - &analysis
    templates: [{templateName: str, clusterScope: bool}]
    args: *args
    dryRun: [{metricName!: str}]
    measurementRetention: [{metricName!: str, limit!: int}]
    analysisRunMetadata: *marks
  - &either-strategy
    antiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: {weight!: int}
      requiredDuringSchedulingIgnoredDuringExecution: map
    maxUnavailable: int-or-str
    abortScaleDownDelaySeconds: int
    scaleDownDelaySeconds: int
    scaleDownDelayRevisionLimit: int
  - &match {exact: str, prefix: str, regex: str}
  - &step
    setWeight: int
    pause: {duration: int-or-str}
    setCanaryScale: {weight: int, replicas: int, matchTrafficWeight: bool}
    setHeaderRoute: {name: str, match: [{headerName!: str, headerValue!: *match}]}
    setMirrorRoute: {name!: str, percentage: int, match: [{method: *match, path: *match, headers: map}]}
    analysis: *analysis
    plugin: {name!: str, config: map}
    experiment:
      duration: str
      templates!:
        - {name!: str, specRef!: str, replicas: int, weight: int, service: {name: str}, selector: *selector, metadata: *marks}
      analyses: [{name!: str, templateName!: str, clusterScope: bool, requiredForCompletion: bool, args: *args}]
      dryRun: [{metricName!: str}]
      analysisRunMetadata: *marks
      scaleDownDelaySeconds@1.9: int
  - &virtual-service {name!: str, routes: [str], tcpRoutes: [{port: int}], tlsRoutes: [{port: int, sniHosts: [str]}]}
  - &routing
    managedRoutes: [{name!: str}]
    maxTrafficWeight: int
    nginx:
      stableIngress: str
      stableIngresses: [str]
      annotationPrefix: str
      additionalIngressAnnotations: strings
      canaryIngressAnnotations: strings
    alb:
      ingress: str
      ingresses: [str]
      servicePort!: int
      rootService: str
      annotationPrefix: str
      stickinessConfig: {enabled!: bool, durationSeconds!: int}
      actionNames: [str] # rollcast's own, which `build` lowers
    istio:
      virtualService: *virtual-service
      virtualServices: [*virtual-service]
      destinationRule: {name!: str, stableSubsetName!: str, canarySubsetName!: str, additionalSubsetNames@1.9: [str]}
    traefik: {weightedTraefikServiceName!: str}
    smi: {rootService: str, trafficSplitName: str}
    ambassador: {mappings!: [str]}
    apisix: {route: {name!: str, rules: [str]}}
    appMesh:
      virtualService: {name!: str, routes: [str]}
      virtualNodeGroup: {stableVirtualNodeRef!: {name!: str}, canaryVirtualNodeRef!: {name!: str}}
    plugins: map
  - &backend
    service: {name!: str, port: {name: str, number: int}}
    resource: map
    serviceName: str
    servicePort: int-or-str

Rollout:
  <<: *object
  spec:
    replicas: int
    selector: *selector
    template: {metadata: *metadata, spec: map}
    workloadRef: {apiVersion: str, kind: str, name: str, scaleDown: str}
    paused: bool
    minReadySeconds: int
    progressDeadlineSeconds: int
    progressDeadlineAbort: bool
    revisionHistoryLimit: int
    restartAt: str
    rollbackWindow: {revisions: int}
    analysis: {successfulRunHistoryLimit: int, unsuccessfulRunHistoryLimit: int}
    strategy:
      canary:
        <<: *either-strategy
        stableService: str
        canaryService: str
        pingPong: {pingService!: str, pongService!: str}
        trafficRouting: *routing
        steps: [*step]
        analysis: {<<: *analysis, startingStep: int}
        maxSurge: int-or-str
        dynamicStableScale: bool
        minPodsPerReplicaSet: int
        replicaProgressThreshold@1.9: {type!: str, value!: int}
        stableMetadata: *marks
        canaryMetadata: *marks
      blueGreen:
        <<: *either-strategy
        activeService!: str
        previewService: str
        previewReplicaCount: int
        autoPromotionEnabled: bool
        autoPromotionSeconds: int
        prePromotionAnalysis: *analysis
        postPromotionAnalysis: *analysis
        activeMetadata: *marks
        previewMetadata: *marks

Ingress:
  <<: *object
  spec:
    ingressClassName: str
    defaultBackend: *backend
    backend: *backend
    tls: [{hosts: [str], secretName: str}]
    rules: [{host: str, http: {paths!: [{path: str, pathType: str, backend!: *backend}]}}]

Service:
  <<: *object
  spec:
    type: str
    selector: strings
    ports: [{name: str, port!: int, targetPort: int-or-str, nodePort: int, protocol: str, appProtocol: str}]
    clusterIP: str
    clusterIPs: [str]
    externalIPs: [str]
    externalName: str
    ipFamilies: [str]
    ipFamilyPolicy: str
    externalTrafficPolicy: str
    internalTrafficPolicy: str
    trafficDistribution: str
    healthCheckNodePort: int
    allocateLoadBalancerNodePorts: bool
    loadBalancerClass: str
    loadBalancerIP: str
    loadBalancerSourceRanges: [str]
    publishNotReadyAddresses: bool
    sessionAffinity: str
    sessionAffinityConfig: map
