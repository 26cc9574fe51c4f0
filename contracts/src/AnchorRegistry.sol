// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "./Entries.sol";
import {IAnchorRegistry, Inclusion} from "./IAnchorRegistry.sol";
import {Mmr} from "./Mmr.sol";

/// @title The registry of Peaklog's anchors
/// @notice See `IAnchorRegistry`. It makes no external call and holds no ether.
contract AnchorRegistry is IAnchorRegistry {
    /// @dev One slot, `time | previousSize << 64`. A time of 0 means that there is no anchor.
    struct Anchor {
        uint64 time;
        uint64 previousSize;
    }

    /// @dev `anchor` touches only the first two slots. A size of 0 means that there is no log.
    struct Log {
        uint64 size;
        address writer;
        bool retired;
        bytes32 root;
        address owner;
        address pendingOwner;
        bytes32 successor;
    }

    /// @dev Must stay in slot 0: receipts carry storage proofs of its entries.
    mapping(bytes32 key => Anchor) private _anchors;
    mapping(bytes32 logId => Log) private _logs;

    /// @inheritdoc IAnchorRegistry
    function createLog(bytes32 origin, uint64 generation, address owner, address writer)
        external
        returns (bytes32 logId)
    {
        logId = keccak256(abi.encode(block.chainid, address(this), msg.sender, origin, generation));
        Log storage log = _logs[logId];
        if (log.size != 0) revert LogExists(logId);
        if (owner == address(0)) revert ZeroOwner();

        log.size = 1;
        log.writer = writer;
        log.root = Entries.leaf(Entries.STATEMENT, origin);
        log.owner = owner;

        emit LogCreated(logId, origin, msg.sender, generation);
        emit WriterSet(logId, writer);
        emit OwnershipTransferred(logId, address(0), owner);
    }

    /// @inheritdoc IAnchorRegistry
    function anchor(bytes32 logId, uint64 size, bytes32 root, bytes32[] calldata consistency) external {
        Log storage log = _active(logId);
        (uint64 headSize, address writer, bytes32 headRoot) = (log.size, log.writer, log.root);
        if (msg.sender != writer) revert NotWriter(msg.sender, writer);
        if (size <= headSize) revert NotLarger(size, headSize);
        if (!Mmr.isConsistent(headSize, headRoot, size, root, consistency)) revert Inconsistent(headSize, headRoot);

        // Sizes only rise, so this key has never been written.
        _anchors[_key(logId, size, root)] = Anchor({time: uint64(block.timestamp), previousSize: headSize});
        log.size = size;
        log.root = root;

        emit Anchored(logId, size, root);
    }

    /// @inheritdoc IAnchorRegistry
    function setWriter(bytes32 logId, address writer) external {
        _owned(logId).writer = writer;
        emit WriterSet(logId, writer);
    }

    /// @inheritdoc IAnchorRegistry
    function transferOwnership(bytes32 logId, address newOwner) external {
        _owned(logId).pendingOwner = newOwner;
        emit OwnershipOffered(logId, newOwner);
    }

    /// @inheritdoc IAnchorRegistry
    function acceptOwnership(bytes32 logId) external {
        Log storage log = _active(logId);
        if (msg.sender != log.pendingOwner) revert NotPendingOwner(msg.sender, log.pendingOwner);

        address previousOwner = log.owner;
        log.owner = msg.sender;
        delete log.pendingOwner;

        emit OwnershipTransferred(logId, previousOwner, msg.sender);
    }

    /// @inheritdoc IAnchorRegistry
    function retire(bytes32 logId, bytes32 successor) external {
        Log storage log = _owned(logId);
        if (successor == logId) revert OwnSuccessor(logId);

        log.retired = true;
        log.successor = successor;
        delete log.pendingOwner;

        emit Retired(logId, successor);
    }

    /// @inheritdoc IAnchorRegistry
    function head(bytes32 logId) external view returns (uint64 size, bytes32 root) {
        Log storage log = _existing(logId);
        return (log.size, log.root);
    }

    /// @inheritdoc IAnchorRegistry
    function roles(bytes32 logId)
        external
        view
        returns (address owner, address pendingOwner, address writer, bool retired, bytes32 successor)
    {
        Log storage log = _existing(logId);
        return (log.owner, log.pendingOwner, log.writer, log.retired, log.successor);
    }

    /// @inheritdoc IAnchorRegistry
    function anchoredAt(bytes32 logId, uint64 size, bytes32 root)
        public
        view
        returns (uint64 time, uint64 previousSize)
    {
        Anchor storage found = _anchors[_key(logId, size, root)];
        (time, previousSize) = (found.time, found.previousSize);
        if (time == 0) revert NotAnchored(logId, size, root);
    }

    /// @inheritdoc IAnchorRegistry
    function stampTime(bytes32 logId, uint8 kind, bytes32 digest, bytes32 salt, Inclusion calldata entry)
        external
        view
        returns (uint64 time)
    {
        if (!Entries.isStamp(kind)) revert NotAStamp(kind);
        (time,) = anchoredAt(logId, entry.size, _root(Entries.stampLeaf(kind, digest, salt), entry));
    }

    /// @inheritdoc IAnchorRegistry
    function eventTime(
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry
    ) external view returns (uint64 time) {
        // The capsule's leaf commits to the run's size, as the anchor's key does to the log's.
        bytes32 leaf = Entries.capsuleLeaf(inRun.size, _root(eventLeaf, inRun), capsuleHash);
        (time,) = anchoredAt(logId, entry.size, _root(leaf, entry));
    }

    function _existing(bytes32 logId) private view returns (Log storage log) {
        log = _logs[logId];
        if (log.size == 0) revert UnknownLog(logId);
    }

    function _active(bytes32 logId) private view returns (Log storage log) {
        log = _existing(logId);
        if (log.retired) revert LogRetired(logId);
    }

    function _owned(bytes32 logId) private view returns (Log storage log) {
        log = _active(logId);
        if (msg.sender != log.owner) revert NotOwner(msg.sender, log.owner);
    }

    function _root(bytes32 leaf, Inclusion calldata place) private pure returns (bytes32) {
        (bool fits, bytes32 root) = Mmr.rootFromPath(leaf, place.index, place.size, place.path);
        if (!fits) revert MalformedPath(place.index, place.size, place.path.length);
        return root;
    }

    function _key(bytes32 logId, uint64 size, bytes32 root) private pure returns (bytes32) {
        return keccak256(abi.encode(logId, size, root));
    }
}
