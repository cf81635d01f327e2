{{- /* Rendered even when empty, and with no checksum on the pods, so that a change of pipelines restarts nothing. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "-pipelines") | nindent 2 }}
data:
  {{- range $name, $document := .Values.pipelines }}
  {{- /* An empty text stays, as a file that fails. Left out, its pipeline would be held, or pruned. */}}
  {{- if kindIs "string" $document }}
  {{ $name }}.yaml: {{ $document | quote }}
  {{- end }}
  {{- end }}
