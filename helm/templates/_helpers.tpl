{{/* A StatefulSet's name leaves room for the hash in its pods' labels. */}}
{{- define "millrace.name" -}}
{{- ternary .Release.Name (printf "%s-millrace" .Release.Name) (contains "millrace" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "millrace.selector" -}}
app.kubernetes.io/name: millrace
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "millrace.labels" -}}
{{ include "millrace.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes the root context, then optionally a suffix for the name and further labels. */}}
{{- define "millrace.metadata" -}}
name: {{ print (include "millrace.name" .root) (.suffix | default "") | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "millrace.labels" .root | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{- define "millrace.scheme" -}}
{{ .Values.tls.secret | empty | ternary "http" "https" }}
{{- end -}}

{{/* Takes a variable's name and a {secret, key}. */}}
{{- define "millrace.secretVariable" -}}
{{- if .from.secret }}
- name: {{ .name }}
  valueFrom:
    secretKeyRef: {name: {{ .from.secret | quote }}, key: {{ .from.key | quote }}}
{{- end }}
{{- end -}}
