apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: throttlewatch
  labels:
    app.kubernetes.io/name: throttlewatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: throttlewatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: throttlewatch
    spec:
      # Names come from the logs' paths, so it needs nothing from the API server.
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: throttlewatch
          image: throttlewatch
          args: [run, --config.file, /etc/throttlewatch/throttlewatch.yml]
          ports:
            - name: metrics
              containerPort: 19429
          # The first look at a full node's logs comes before it answers.
          startupProbe:
            httpGet: {path: /-/ready, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          # It waits long enough for ThrottlewatchInputStuck to say what hangs.
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 10
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          # Pods' logs belong to root, and under CRI-O only their owner may read them. So it has
          # root's user id, but none of root's capabilities.
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: config, mountPath: /etc/throttlewatch, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: state, mountPath: /var/lib/throttlewatch}
      volumes:
        - name: config
          configMap: {name: throttlewatch}
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        # On the host, so that counters and positions outlive the pod.
        - name: state
          hostPath: {path: /var/lib/throttlewatch-kubernetes, type: DirectoryOrCreate}
