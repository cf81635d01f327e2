apiVersion: 1
providers:
  - name: millrace
    type: file
    options: {path: /etc/grafana/dashboards}
