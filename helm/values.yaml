# docs/deployment.md explains these. The chart makes no Secret: each `secret` names one in the release's namespace.

# More than one needs `store` and `storageKey`.
replicaCount: 1

image:
  # No image is published. Build one from the Dockerfile, and push it to your registry.
  repository: millrace
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The password of `admin` at the first start. Without it, the log shows a random one.
adminPassword:
  secret: ""
  key: admin-password

# Encrypts the stored passwords, and can never change. Without it, one is generated on the volume.
storageKey:
  secret: ""
  key: storage-key

# Opens the metrics and nothing else. The ServiceMonitor needs it.
metricsToken:
  secret: ""
  key: metrics-token

# A PostgreSQL database that replicas share. Without it, the store is a file on the volume.
store:
  # jdbc:postgresql://host:5432/millrace
  url: ""
  username: millrace
  password:
    secret: ""
    key: store-password

# Pipeline files, each as text, which Helm passes on untouched. A change needs no restart.
#   shop: |
#     name: shop
#     source:
#       connectionString: postgresql://millrace@db:5432/shop
#       password: {file: /etc/millrace/secrets/shop/password}
#     targets:
#       - connectionString: redis://redis:6379/0
#     entities:
#       - table: public.*
pipelines: {}

# Secrets for those files. Each key is the file /etc/millrace/secrets/<secret>/<key>, and is read again when it changes.
pipelineSecrets: []

# Whether a pipeline whose file is gone is deleted, with its replication slot. Otherwise it is held.
prune: false

# Each replica's volume. Kubernetes does not let these change after the install.
persistence:
  size: 12Gi
  # The cluster's default if empty.
  storageClass: ""

# The budget of one replica's journals. Leave room on the volume for the store and for sweeps.
journalMaxSize: 10GB

# text or json
logFormat: text

# A kubernetes.io/tls Secret. With it, the pod itself speaks HTTPS.
tls:
  secret: ""
  # A name in that certificate, for the ServiceMonitor.
  serverName: ""

resources:
  requests:
    cpu: 500m
    memory: 1Gi
  limits:
    memory: 1Gi

service:
  type: ClusterIP
  port: 1717
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  # A kubernetes.io/tls Secret for the host.
  tlsSecret: ""
  annotations: {}

# This and `alerts` need the Prometheus Operator.
serviceMonitor:
  enabled: false
  # At least 10s, since a scrape waits for a store that is away.
  interval: 30s
  labels: {}

alerts:
  enabled: false
  labels: {}
  lagSeconds: 60
  # Keep it well below the source's max_slot_wal_keep_size.
  retainedGigabytes: 5
  # Where your copy of docs/runbook.md is served. Each alert links to its section.
  runbookUrl: docs/runbook.md

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

# Further variables, such as those of single sign-on, and further files, as Kubernetes writes them.
env: []
envFrom: []
volumes: []
volumeMounts: []

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ""
nodeSelector: {}
tolerations: []
# If empty, replicas prefer different nodes.
affinity: {}
