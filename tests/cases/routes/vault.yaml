key: planted-secret
