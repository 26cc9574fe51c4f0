// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "../../src/IProofs.sol";
import {Prover, Tree} from "../../test/support/Tree.sol";
import {vm} from "../../test/support/Vm.sol";
import {
    Hasher,
    OpenZeppelinVerifier,
    PeaklogVerifier,
    PlainVerifier,
    PolytopeVerifier,
    SoladyVerifier,
    Verifier
} from "./Verifiers.sol";

interface BenchVm {
    function lastCallGas()
        external
        view
        returns (uint64 limit, uint64 used, uint64 memoryUsed, int64 refunded, uint64 left);
    function parseBytes(string calldata text) external pure returns (bytes memory);
    function parseJsonBytes(string calldata json, string calldata key) external pure returns (bytes memory);
    function trim(string calldata text) external pure returns (string memory);
}

interface Eas {
    function timestamp(bytes32 data) external returns (uint64);
}

/// @notice Gas at a million entries. Each test starts with cold storage, and fails above its target.
contract GasTest {
    event log_named_uint(string key, uint256 value);

    BenchVm private constant BENCH = BenchVm(address(vm));
    uint64 private constant SIZE = 1_000_000;
    /// @dev In the largest peak, where paths are longest: 20 hashes.
    uint64 private constant INDEX = 314_159;
    uint64 private constant EVENTS = 102;
    address private constant CREATE2_DEPLOYER = 0x4e59b44847b379578588920cA78FbF26c0B4956C;
    uint256 private constant NO_TARGET = type(uint256).max;
    bytes32 private constant DIGEST = keccak256("file");
    bytes32 private constant ORIGIN = keccak256("origin");
    bytes32 private constant NONCE = keccak256("nonce");
    bytes32 private constant SALT = keccak256(abi.encode(ORIGIN, NONCE));
    bytes32 private constant CAPSULE_HASH = keccak256("capsule");

    IAnchorRegistry private registry;
    IProofs private proofs;
    Eas private eas;
    bytes32 private stampLog;
    bytes32 private runLog;
    bytes32 private stampHub;
    bytes32 private runHub;

    function setUp() external {
        registry = IAnchorRegistry(_deployCommitted("anchor-node/registry/creation.hex"));
        proofs = IProofs(_deployCommitted("anchor-node/registry/proofs-creation.hex"));
        stampLog = _anchored(0, _stamps());
        runLog = _anchored(1, _runs());
        stampHub = _anchored(2, _hubOf(_stamps()));
        runHub = _anchored(3, _hubOf(_runs()));

        string memory artifact = _read(
            "contracts/bench/node_modules/@ethereum-attestation-service/eas-contracts/artifacts/contracts/EAS.sol/EAS.json"
        );
        // `timestamp` never calls the schema registry that the constructor asks for.
        eas = Eas(_deploy(bytes.concat(BENCH.parseJsonBytes(artifact, ".bytecode"), abi.encode(address(1)))));
    }

    function test_anchor() external {
        Tree memory tree = _stamps();
        registry.anchor(stampLog, SIZE + 1000, tree.root(SIZE + 1000), tree.consistency(SIZE, SIZE + 1000));
        _report("transaction: anchor, 1,000,000 to 1,001,000", 68_000);
    }

    function test_createLog() external {
        registry.createLog(keccak256("another"), 0, address(this), address(this));
        _report("transaction: createLog", NO_TARGET);
    }

    function test_easTimestamp() external {
        eas.timestamp(DIGEST);
        _report("transaction: EAS timestamp", NO_TARGET);
    }

    function test_stampTime() external {
        registry.stampTime(stampLog, Entries.BLAKE3, DIGEST, SALT, _place(_stamps(), INDEX, SIZE));
        _report("execution: stampTime", 20_000);
    }

    function test_eventTime() external {
        Tree memory run = Prover.distinct(EVENTS);
        registry.eventTime(runLog, run.leaf(41), _place(run, 41, EVENTS), CAPSULE_HASH, _place(_runs(), INDEX, SIZE));
        _report("execution: eventTime, in a run of 102 events", 23_000);
    }

    function test_boundStampTime() external {
        Direct memory direct = Direct({creator: address(this), origin: ORIGIN, generation: 0});
        proofs.boundStampTime(stampLog, Entries.BLAKE3, DIGEST, NONCE, _place(_stamps(), INDEX, SIZE), direct);
        _report("execution: boundStampTime", 25_000);
    }

    function test_boundStampTimeVia() external {
        (bytes32 logId, Via memory via) = _through(stampHub, _stamps());
        proofs.boundStampTimeVia(logId, Entries.BLAKE3, DIGEST, NONCE, _place(_stamps(), INDEX, SIZE), via);
        _report("execution: boundStampTimeVia", 41_000);
    }

    function test_stampTimeVia() external {
        (bytes32 logId, Via memory via) = _through(stampHub, _stamps());
        proofs.stampTimeVia(logId, Entries.BLAKE3, DIGEST, SALT, _place(_stamps(), INDEX, SIZE), via);
        _report("execution: stampTimeVia", 41_000);
    }

    function test_eventTimeVia() external {
        (bytes32 logId, Via memory via) = _through(runHub, _runs());
        Tree memory run = Prover.distinct(EVENTS);
        Inclusion memory inRun = _place(run, 41, EVENTS);
        proofs.eventTimeVia(logId, run.leaf(41), inRun, CAPSULE_HASH, _place(_runs(), INDEX, SIZE), via);
        _report("execution: eventTimeVia, in a run of 102 events", 41_000);
    }

    function test_blake3() external {
        new Hasher().blake3(abi.encodePacked(uint16(1), DIGEST));
        _report("execution: BLAKE3 of a leaf", NO_TARGET);
    }

    function test_inclusion() external {
        _inclusion(new PlainVerifier(), "Peaklog's plain twin", NO_TARGET);
        _inclusion(new SoladyVerifier(), "Solady", NO_TARGET);
        _inclusion(new OpenZeppelinVerifier(), "OpenZeppelin", NO_TARGET);
        _inclusion(new PolytopeVerifier(), "Polytope", NO_TARGET);
        _inclusion(new PeaklogVerifier(), "Peaklog", 4500);
    }

    function _inclusion(Verifier verifier, string memory name, uint256 target) private {
        bytes32[] memory path = _stamps().path(INDEX, SIZE);
        vm.assertEq(path.length, 20);
        bool accepted = verifier.verify(DIGEST, INDEX, SIZE, verifier.root(DIGEST, INDEX, SIZE, path), path);
        _report(string.concat("execution: inclusion, ", name), target);
        vm.assertTrue(accepted);
    }

    function _report(string memory name, uint256 target) private {
        (, uint256 used,,,) = BENCH.lastCallGas();
        emit log_named_uint(name, used);
        require(used <= target, string.concat(name, " is above its target of ", vm.toString(target)));
    }

    function _anchored(uint64 generation, Tree memory tree) private returns (bytes32 logId) {
        logId = registry.createLog(ORIGIN, generation, address(this), address(this));
        registry.anchor(logId, SIZE, tree.root(SIZE), tree.consistency(1, SIZE));
    }

    function _stamps() private pure returns (Tree memory) {
        return _log(Entries.stampLeaf(Entries.BLAKE3, DIGEST, SALT));
    }

    function _runs() private pure returns (Tree memory) {
        return _log(Entries.capsuleLeaf(EVENTS, Prover.distinct(EVENTS).root(EVENTS), CAPSULE_HASH));
    }

    function _hubOf(Tree memory member) private pure returns (Tree memory) {
        return _log(Entries.headLeaf(ORIGIN, 0, SIZE, member.root(SIZE)));
    }

    function _through(bytes32 hubLogId, Tree memory member) private pure returns (bytes32 logId, Via memory via) {
        logId = keccak256(abi.encode(hubLogId, ORIGIN, 0));
        via = Via({hubLogId: hubLogId, origin: ORIGIN, generation: 0, head: _place(_hubOf(member), INDEX, SIZE)});
    }

    function _log(bytes32 leaf) private pure returns (Tree memory tree) {
        tree = Tree({first: new bytes32[](1), markedIndex: INDEX, marked: leaf});
        tree.first[0] = Entries.leaf(Entries.STATEMENT, ORIGIN);
    }

    function _place(Tree memory tree, uint64 index, uint64 size) private pure returns (Inclusion memory) {
        return Inclusion({index: index, size: size, path: tree.path(index, size)});
    }

    function _read(string memory path) private view returns (string memory) {
        // forge-lint: disable-next-line(unsafe-cheatcode)
        return vm.readFile(path);
    }

    /// @dev Deploys the creation code in this file at its released address, where `Proofs` expects the registry.
    function _deployCommitted(string memory path) private returns (address) {
        bytes memory code = BENCH.parseBytes(BENCH.trim(_read(path)));
        (bool created,) = CREATE2_DEPLOYER.call(bytes.concat(bytes32(0), code));
        require(created, "deployment failed");
        return vm.computeCreate2Address(0, keccak256(code), CREATE2_DEPLOYER);
    }

    function _deploy(bytes memory code) private returns (address created) {
        assembly ("memory-safe") {
            created := create(0, add(code, 32), mload(code))
        }
        require(created != address(0), "deployment failed");
    }
}
