key: planted/secret+1
user: u
password: p
