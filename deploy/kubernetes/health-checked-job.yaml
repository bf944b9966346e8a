# A training job that starts only on a healthy node. Make the ConfigMap from a file that `health --save` wrote:
#   kubectl create configmap regatta-health --from-file=health.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      restartPolicy: Never
      initContainers:
        # It claims as many GPUs as the training, and the device plugin then gives both the same ones.
        - name: health
          image: regatta-agent:cuda
          args: [health, --expect=/etc/regatta/health.yaml]
          resources:
            limits: {nvidia.com/gpu: 8}
          volumeMounts:
            - {name: expected, mountPath: /etc/regatta, readOnly: true}
      containers:
        - name: train
          image: your-training-image
          resources:
            limits: {nvidia.com/gpu: 8}
      volumes:
        - name: expected
          configMap: {name: regatta-health}
