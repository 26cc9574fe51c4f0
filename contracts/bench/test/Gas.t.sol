// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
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
    uint256 private constant NO_TARGET = type(uint256).max;
    bytes32 private constant DIGEST = keccak256("file");
    bytes32 private constant SALT = keccak256("salt");
    bytes32 private constant CAPSULE_HASH = keccak256("capsule");

    IAnchorRegistry private registry;
    Eas private eas;
    bytes32 private stampLog;
    bytes32 private runLog;

    function setUp() external {
        registry = IAnchorRegistry(_deploy(BENCH.parseBytes(BENCH.trim(_read("anchor-node/registry/creation.hex")))));
        stampLog = _anchored(0, _stamps());
        runLog = _anchored(1, _runs());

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
        logId = registry.createLog(keccak256("origin"), generation, address(this), address(this));
        registry.anchor(logId, SIZE, tree.root(SIZE), tree.consistency(1, SIZE));
    }

    function _stamps() private pure returns (Tree memory) {
        return _log(Entries.stampLeaf(Entries.BLAKE3, DIGEST, SALT));
    }

    function _runs() private pure returns (Tree memory) {
        return _log(Entries.capsuleLeaf(EVENTS, Prover.distinct(EVENTS).root(EVENTS), CAPSULE_HASH));
    }

    function _log(bytes32 leaf) private pure returns (Tree memory tree) {
        tree = Tree({first: new bytes32[](1), markedIndex: INDEX, marked: leaf});
        tree.first[0] = Entries.leaf(Entries.STATEMENT, keccak256("origin"));
    }

    function _place(Tree memory tree, uint64 index, uint64 size) private pure returns (Inclusion memory) {
        return Inclusion({index: index, size: size, path: tree.path(index, size)});
    }

    function _read(string memory path) private view returns (string memory) {
        // forge-lint: disable-next-line(unsafe-cheatcode)
        return vm.readFile(path);
    }

    function _deploy(bytes memory code) private returns (address created) {
        assembly ("memory-safe") {
            created := create(0, add(code, 32), mload(code))
        }
        require(created != address(0), "deployment failed");
    }
}
