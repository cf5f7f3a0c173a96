# The body of each command that the scenarios make, before base64. The operator passes `account` on to the scanner, so
# it is set to the command's name: that ties a scan to its command with no help from the command's status.
scan: {commandName: kubescapeScan, args: {scanV1: {account: scan, targetType: framework, targetNames: [nsa]}}}
job: {commandName: runKubescapeJob, args: {scanV1: {account: job, targetType: framework, targetNames: [nsa]}}}
failed: {commandName: kubescapeScan, args: {scanV1: {account: failed, targetType: framework, targetNames: [nsa]}}}
failedjob: {commandName: runKubescapeJob, args: {scanV1: {account: failedjob, targetType: framework, targetNames: [no-such-framework]}}}
cancelled: {commandName: kubescapeScan, args: {scanV1: {account: cancelled, targetType: framework, targetNames: [nsa]}}}
bare: {commandName: kubescapeScan, args: {scanV1: {account: bare, targetType: framework, targetNames: [nsa]}}}
old: {commandName: kubescapeScan, args: {scanV1: {account: old, targetType: framework, targetNames: [nsa]}}}
otherid: {commandName: kubescapeScan, args: {scanV1: {account: otherid, targetType: framework, targetNames: [nsa]}}}
noid: {commandName: runKubescapeJob, args: {scanV1: {account: noid, targetType: framework, targetNames: [nsa]}}}
refused: {commandName: kubescapeScan, args: {scanV1: {account: refused, targetType: framework, targetNames: [nsa]}}}
garbled: {commandName: runKubescapeJob, args: {scanV1: {account: garbled, targetType: framework, targetNames: [nsa]}}}
unknown: {commandName: noSuchCommand, args: {scanV1: {account: unknown, targetType: framework, targetNames: [nsa]}}}
empty: {commandName: kubescapeScan, args: {}}
notjson: this is not JSON
