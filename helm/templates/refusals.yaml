{{- /* What values.schema.json could refuse too, but not explain. */ -}}
{{- with .Values }}
{{- if and (gt (int .replicaCount) 1) (not .store.url) }}
{{- fail "More than one replica needs a shared store, or each would run every pipeline by itself. Set store.url and storageKey.secret, or replicaCount: 1." }}
{{- end }}
{{- if and .store.url (not .storageKey.secret) }}
{{- fail "A shared store needs a shared key, or one replica could not read the passwords that another stored. Set storageKey.secret." }}
{{- end }}
{{- if and .serviceMonitor.enabled (not .metricsToken.secret) }}
{{- fail "The ServiceMonitor needs a token, since the metrics are not public. Set metricsToken.secret." }}
{{- end }}
{{- if and .serviceMonitor.enabled .tls.secret (not .tls.serverName) }}
{{- fail "The ServiceMonitor reaches pods by address, so it needs a name to check their certificate against. Set tls.serverName." }}
{{- end }}
{{- if and .alerts.enabled (not .serviceMonitor.enabled) }}
{{- fail "The alerts read the series that the ServiceMonitor collects. Set serviceMonitor.enabled." }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
{{- fail "The Ingress needs a host. Set ingress.host." }}
{{- end }}
{{- range $name, $document := .pipelines }}
{{- if not (or (kindIs "string" $document) (kindIs "invalid" $document)) }}
{{- fail (printf "pipelines.%s must be text, because Helm would reorder its fields and turn values such as 0123 or no into others. Write '%s: |' above it, or use --set-file." $name $name) }}
{{- end }}
{{- if contains "\x00" (toString $document) }}
{{- fail (printf "pipelines.%s is not UTF-8, which a ConfigMap needs. Save its file as UTF-8." $name) }}
{{- end }}
{{- end }}
{{- end }}
