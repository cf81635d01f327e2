apiVersion: v2
name: millrace
description: Keeps Redis in step with a database.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
